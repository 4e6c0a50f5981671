AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Palate, meal recommendations that a diner wants and may eat

Parameters:
  Engine:
    Type: String
    Default: palate
    AllowedValues: [palate, yum-me]
    Description: The quiz engine, Palate's own or the paper's
  RequestsPerSecond:
    Type: Number
    Default: 200
    MinValue: 1
    Description: For each route; API Gateway answers 429 above it
  CostlyRequestsPerSecond:
    Type: Number
    Default: 20
    MinValue: 1
    Description: The same for routes that make an account, take a code or compute for long
  OpenSignUp:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether anybody may become a diner, or only those whom an operator key signs up
  IdleDays:
    Type: String
    Default: "365"
    AllowedPattern: '\d{1,5}'
    ConstraintDescription: must be a whole number of days, or 0
    Description: After how many days without a visit an anonymous diner is deleted; 0 for never
  CorsOrigins:
    Type: String
    Default: ""
    AllowedPattern: '(https?://[^/,\s]+(,https?://[^/,\s]+)*)?'
    ConstraintDescription: must be like https://a.example,https://b.example, with no space or path
    Description: Other sites whose pages may call the API, with commas between them
  DomainName:
    Type: String
    Default: ""
    AllowedPattern: '[a-z0-9.-]*'
    ConstraintDescription: must be like food.example.com, in lower case and without https://
    Description: Your own name for the site, which needs CertificateArn
  CertificateArn:
    Type: String
    Default: ""
    AllowedPattern: '(arn:aws:acm:us-east-1:.+)?'
    ConstraintDescription: must be the ARN of an ACM certificate in us-east-1
    Description: A certificate for DomainName, which CloudFront takes only from us-east-1
  PhotosPerDiner:
    Type: Number
    Default: 100
    MinValue: 0
    Description: How many photos a diner may send in a day
  PhotosPerDay:
    Type: Number
    Default: 10000
    MinValue: 0
    Description: How many photos all diners together may send in a day
  GeofenceCollection:
    Type: String
    Default: ""
    Description: The ARN of an Amazon Location geofence collection whose events are sightings
  TrainingImage:
    Type: String
    Default: ""
    Description: The image that `make training-image` pushed; without one, nothing trains by itself
  TrainingSchedule:
    Type: String
    Default: cron(0 3 * * ? *)
    Description: When to train, in UTC
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told when an alarm goes off
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
    Description: How long logs are kept

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn

Conditions:
  HasCors: !Not [!Equals [!Ref CorsOrigins, ""]]
  HasDomain: !And [!Not [!Equals [!Ref DomainName, ""]], !Not [!Equals [!Ref CertificateArn, ""]]]
  HasGeofences: !Not [!Equals [!Ref GeofenceCollection, ""]]
  Trains: !Not [!Equals [!Ref TrainingImage, ""]]

Mappings:
  CloudFront:
    # AWS's own policies, which have these ids in every account.
    Managed:
      CachingDisabled: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
      AllViewerExceptHostHeader: b689b0a8-53d0-40ab-baf2-68738e2966ac
      SecurityHeaders: 67f7725c-6f97-4210-82d7-5512b31e9d03

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    MemorySize: 1024
    Timeout: 28
    # Room for the columns of a catalog of a million dishes, which are mapped from /tmp.
    EphemeralStorage:
      Size: 4096
    Layers:
      - !Ref CoreLayer
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        PALATE_TABLE: !Ref Table
        PALATE_BUCKET: !Ref Bucket
        PALATE_ENGINE: !Ref Engine
        PALATE_OPEN_SIGN_UP: !Ref OpenSignUp
        PALATE_IDLE_DAYS: !Ref IdleDays
        OPENBLAS_NUM_THREADS: "1"

Resources:
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      # The functions check credentials themselves. Unless that is stated, `sam deploy --guided`
      # asks about each route.
      Auth: {EnableIamAuthorizer: false}
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestsPerSecond
      RouteSettings:
        "POST /v1/diners": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/sessions": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/dietitians": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/tables": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/tables/join": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/diners/{diner_id}/photos": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/diners/{diner_id}/plan": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/diners/{diner_id}/plan/swaps": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/diners/{diner_id}/medical-record": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "POST /v1/diners/{diner_id}/medical-record/preview": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "GET /v1/diners/{diner_id}/export": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        "PUT /v1/venues/{venue_id}/menu": {ThrottlingRateLimit: !Ref CostlyRequestsPerSecond, ThrottlingBurstLimit: 100}
        # One taste map asks for hundreds of pictures at once, before CloudFront has them.
        "GET /v1/photos/{name}": {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 1000}
        "GET /v1/cards/{name}": {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 1000}
      # For links. A function cannot be given it, since Site depends on Api and Api on the functions;
      # the stage is a resource of its own, and no caller can set its variables.
      StageVariables:
        origin: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Site.DomainName}"]
      CorsConfiguration: !If
        - HasCors
        - AllowOrigins: !Split [",", !Ref CorsOrigins]
          AllowMethods: [GET, POST, PUT, PATCH, DELETE]
          AllowHeaders: [authorization, content-type]
          ExposeHeaders: [retry-after]
          MaxAge: 3600
        - !Ref AWS::NoValue
      # The route's pattern, never the path or the caller's address.
      AccessLogSettings:
        DestinationArn: !GetAtt ApiLogs.Arn
        Format: '{"request":"$context.requestId","route":"$context.routeKey","status":"$context.status","ms":"$context.responseLatency"}'

  Site:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Comment: !Ref AWS::StackName
        Enabled: true
        HttpVersion: http2and3
        Aliases: !If [HasDomain, [!Ref DomainName], !Ref AWS::NoValue]
        ViewerCertificate: !If
          - HasDomain
          - {AcmCertificateArn: !Ref CertificateArn, SslSupportMethod: sni-only, MinimumProtocolVersion: TLSv1.2_2021}
          - {CloudFrontDefaultCertificate: true}
        Origins:
          - Id: api
            DomainName: !Sub ${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2]}
        # The pages and their files.
        DefaultCacheBehavior:
          TargetOriginId: api
          ViewerProtocolPolicy: redirect-to-https
          CachePolicyId: !Ref PublicCaching
          ResponseHeadersPolicyId: !FindInMap [CloudFront, Managed, SecurityHeaders]
        CacheBehaviors:
          - PathPattern: /v1/photos/*
            TargetOriginId: api
            ViewerProtocolPolicy: redirect-to-https
            CachePolicyId: !Ref PublicCaching
            ResponseHeadersPolicyId: !FindInMap [CloudFront, Managed, SecurityHeaders]
          - PathPattern: /v1/cards/*
            TargetOriginId: api
            ViewerProtocolPolicy: redirect-to-https
            CachePolicyId: !Ref PublicCaching
            ResponseHeadersPolicyId: !FindInMap [CloudFront, Managed, SecurityHeaders]
          # A redirect would hide from a client that it has sent its token in the clear.
          - PathPattern: /v1/*
            TargetOriginId: api
            ViewerProtocolPolicy: https-only
            AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]
            CachePolicyId: !FindInMap [CloudFront, Managed, CachingDisabled]
            OriginRequestPolicyId: !FindInMap [CloudFront, Managed, AllViewerExceptHostHeader]
            ResponseHeadersPolicyId: !FindInMap [CloudFront, Managed, SecurityHeaders]
        # Otherwise these are given to everybody for ten seconds.
        CustomErrorResponses:
          - {ErrorCode: 404, ErrorCachingMinTTL: 0}
          - {ErrorCode: 500, ErrorCachingMinTTL: 0}
          - {ErrorCode: 502, ErrorCachingMinTTL: 0}
          - {ErrorCode: 503, ErrorCachingMinTTL: 0}
          - {ErrorCode: 504, ErrorCachingMinTTL: 0}

  # For as long as an answer's Cache-Control says. No token reaches the origin, so none is private.
  PublicCaching:
    Type: AWS::CloudFront::CachePolicy
    Properties:
      CachePolicyConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        MinTTL: 0
        DefaultTTL: 0
        MaxTTL: 31536000
        ParametersInCacheKeyAndForwardedToOrigin:
          EnableAcceptEncodingGzip: true
          CookiesConfig: {CookieBehavior: none}
          HeadersConfig: {HeaderBehavior: none}
          QueryStringsConfig: {QueryStringBehavior: none}

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      # The parts that a killed import leaves are billed, and show in no listing.
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 2}}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogDays

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      # Under this prefix it takes no room in the account's policy for log delivery, which is small.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/api
      RetentionInDays: !Ref LogDays

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda, BuildArchitecture: arm64}
    Properties:
      ContentUri: layers/core/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  VisionLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda, BuildArchitecture: arm64}
    Properties:
      ContentUri: layers/vision/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]
      RetentionPolicy: Delete

  # The photos of a large import. One that is still here after an hour was embedded by the import.
  PhotoQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 3600
      # Six times the function's timeout, as AWS advises.
      VisibilityTimeout: 168
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt FailedPhotoQueue.Arn
        maxReceiveCount: 5

  FailedPhotoQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  WebhookQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      # A push about a venue is of no use for long, and a message names a diner. So what is not
      # delivered in this time expires, and there is no dead-letter queue.
      MessageRetentionPeriod: 3600
      VisibilityTimeout: 168

  ReadDocuments:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:BatchGetItem, dynamodb:GetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn

  # Whatever admits a diner may have to put off their expiry.
  WriteDiners:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["diner#*"]

  ReadCatalog:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/catalog/*
          # Without this, S3 answers 403 rather than 404 for a missing file.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  ReadCrowd:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/crowd/*

  QuizFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.quiz.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref WriteDiners
        - !Ref ReadCatalog
        - !Ref ReadCrowd
      Events:
        GetQuiz: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/quiz"}}
        Answer: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/quiz/answers"}}
        Finish: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/quiz/finish"}}
        Restart: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/quiz/restart"}}
        Retake: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/quiz/retake"}}
        Undo: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/quiz/undo"}}
        Recommend: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/recommendations"}}
        RecommendForOccasion: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/recommendations"}}
        Similar: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/similar"}}
        TasteSummary: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/taste"}}
        TasteMap: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/map"}}
        Favourites: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/favourites"}}
        Feedback: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/feedback"}}

  NutrientsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.nutrients.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref WriteDiners
        - !Ref ReadCatalog
      Events:
        Survey: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/survey"}}
        Preview: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/survey/preview"}}
        Dishes: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/dishes"}}
        Explain: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/explanation"}}
        ExplainAnywhere: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/explanation"}}

  EmbeddingFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.embedding.handler
      # One whole core, which is what the model runs on.
      MemorySize: 1769
      Layers:
        - !Ref VisionLayer
      Environment:
        Variables:
          PALATE_PHOTOS_PER_DINER: !Ref PhotosPerDiner
          PALATE_PHOTOS_PER_DAY: !Ref PhotosPerDay
      Policies:
        - !Ref WriteDiners
        - !Ref ReadCatalog
        - !Ref ReadCrowd
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:Query], Resource: !GetAtt Table.Arn}
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [quota]
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/photo-model/*"}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/photo-cache/v1/vectors/*"}
            # For an SQS event, sam adds a policy that opens every queue of the account.
            - {Effect: Deny, Action: sqs:*, NotResource: !GetAtt PhotoQueue.Arn}
      Events:
        ReadPhoto: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/photos"}}
        ImportedPhotos:
          Type: SQS
          Properties:
            Queue: !GetAtt PhotoQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            # An import must leave the account's concurrency to diners.
            ScalingConfig: {MaximumConcurrency: 20}

  BeaconFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.beacon.handler
      Environment:
        Variables:
          PALATE_WEBHOOK_QUEUE: !Ref WebhookQueue
      Policies:
        - !Ref ReadDocuments
        - !Ref ReadCatalog
        - !Ref ReadCrowd
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", "table#*", "code#*", "seen#*"]
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["table#*"]
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WebhookQueue.Arn}
            # For an SQS event, sam adds a policy that opens every queue of the account.
            - {Effect: Deny, Action: sqs:*, NotResource: !GetAtt WebhookQueue.Arn}
      Events:
        Sight: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/sightings"}}
        Inbox: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/inbox"}}
        GetConsent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/location-sharing"}}
        SetConsent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/diners/{diner_id}/location-sharing"}}
        Tracker: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/location-sharing/owntracks"}}
        OwnEvents: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/webhooks/events"}}
        OwnTracks: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/webhooks/owntracks"}}
        OpenTable: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tables"}}
        ListTables: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/tables"}}
        JoinTable: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tables/join"}}
        RenewCode: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tables/{table_id}/code"}}
        LeaveTable: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/tables/{table_id}/leave"}}
        TableDishes: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/tables/{table_id}/recommendations"}}
        Geofences:
          Type: EventBridgeRule
          Properties:
            State: !If [HasGeofences, ENABLED, DISABLED]
            Pattern:
              source: [aws.geo]
              detail-type: [Location Geofence Event]
              resources: [!If [HasGeofences, !Ref GeofenceCollection, none]]
              detail: {EventType: [ENTER]}
        Webhooks:
          Type: SQS
          Properties:
            Queue: !GetAtt WebhookQueue.Arn
            # Each may wait four seconds for the operator's backend.
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            # A slow backend must leave the account's concurrency to diners.
            ScalingConfig: {MaximumConcurrency: 20}

  PlansFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.plans.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref WriteDiners
        - !Ref ReadCatalog
        - !Ref ReadCrowd
      Events:
        MakePlan: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/plan"}}
        GetPlan: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/plan"}}
        DropPlan: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/diners/{diner_id}/plan"}}
        Swap: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/plan/swaps"}}

  StudyFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.study.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref ReadCatalog
        - !Ref ReadCrowd
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", study, study-switch]
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [study]
      Events:
        GetStudy: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/study"}}
        Consent: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/diners/{diner_id}/study"}}
        Judge: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/study/verdicts"}}
        Results: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/admin/study"}}
        Switch: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/admin/study"}}

  CareFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.care.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref ReadCatalog
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", dietitians, "dietitian#*"]
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [dietitians, "dietitian#*"]
      Events:
        Grant: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/grants"}}
        Grants: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/grants"}}
        Revoke: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/diners/{diner_id}/grants/{grant_id}"}}
        SetLimits: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/diners/{diner_id}/restrictions"}}
        RemoveLimits: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/diners/{diner_id}/restrictions/{set_id}"}}
        PreviewRecord: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/medical-record/preview"}}
        ImportRecord: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/medical-record"}}
        NewDietitian: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/dietitians"}}
        Dietitians: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/dietitians"}}
        RemoveDietitian: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/dietitians/{dietitian_id}"}}
        NewToken: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/dietitians/{dietitian_id}/token"}}
        Clients: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/dietitians/{dietitian_id}/clients"}}
        Accept: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/dietitians/{dietitian_id}/clients"}}

  DinersFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.diners.handler
      Environment:
        Variables:
          PALATE_WEBHOOK_QUEUE: !Ref WebhookQueue
      Policies:
        - !Ref ReadDocuments
        - !Ref ReadCatalog
        - Statement:
            # Erasure reaches all that names a diner, and leaves a mark.
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", "table#*", "erased#*"]
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", "user#*", "table#*", "dietitian#*", study]
      Events:
        SignUp: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners"}}
        GetProfile: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/profile"}}
        ChangeProfile: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PATCH, Path: "/v1/diners/{diner_id}/profile"}}
        Link: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/diners/{diner_id}/links"}}
        Session: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sessions"}}
        LikedPhotos: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/liked-photos"}}
        ForgetPhoto: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/diners/{diner_id}/liked-photos/{photo_id}"}}
        Export: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/diners/{diner_id}/export"}}
        Erase: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/diners/{diner_id}"}}

  AdminFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.admin.handler
      Policies:
        - !Ref ReadDocuments
        - !Ref ReadCatalog
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["diner#*", "user#*", venues, menus, "venue#*", "beacon#*", "cell#*", "erased#key#*"]
            # Deleting a venue revokes its keys.
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [venues, "venue#*", "beacon#*", "cell#*", keys]
      Events:
        ListVenues: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/venues"}}
        PutVenue: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/venues/{venue_id}"}}
        GetVenue: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/venues/{venue_id}"}}
        RemoveVenue: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/venues/{venue_id}"}}
        VenueQr: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/venues/{venue_id}/qr"}}
        PutMenu: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/venues/{venue_id}/menu"}}
        GetMenu: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/venues/{venue_id}/menu"}}
        SoldOut: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/venues/{venue_id}/sold-out"}}
        FindDiner: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/admin/diners"}}

  ConsoleFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.console.handler
      Policies:
        - !Ref ReadCatalog
        - !Ref ReadCrowd
        - Statement:
            - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:Scan], Resource: !GetAtt Table.Arn}
            # No other function can make an operator key.
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [keys]
      Events:
        CatalogHealth: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/admin/catalog"}}
        Model: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/admin/model"}}
        Usage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/admin/usage"}}
        OwnKey: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/key"}}
        Keys: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/admin/keys"}}
        NewKey: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/admin/keys"}}
        RevokeKey: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/v1/admin/keys/{key_id}"}}

  # DynamoDB deletes a diner at their stored expiry, which a longer IdleDays has to move.
  RetentionFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.retention.handler
      Timeout: 900
      Policies:
        - !Ref WriteDiners
        - Statement:
            - {Effect: Allow, Action: [dynamodb:Scan, dynamodb:Query], Resource: !GetAtt Table.Arn}
      Events:
        StackUpdated:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.cloudformation]
              detail-type: [CloudFormation Stack Status Change]
              detail:
                stack-id: [!Ref AWS::StackId]
                status-details: {status: [UPDATE_COMPLETE, UPDATE_ROLLBACK_COMPLETE]}
        # For restored diners, a run that timed out, and an event that was not delivered.
        Daily: {Type: Schedule, Properties: {Schedule: rate(1 day)}}

  WebFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: infra/lambda}
    Properties:
      CodeUri: functions/
      Handler: palate_functions.web.handler
      Policies:
        - !Ref ReadCatalog
        - !Ref ReadCrowd
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: [menus]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/photos/*
                - !Sub ${Bucket.Arn}/photo-model/pointer*.json
                - !Sub ${Bucket.Arn}/photo-model/snapshots/*
      Events:
        Health: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/health"}}
        OpenApi: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/openapi.json"}}
        Photo: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/photos/{name}"}}
        Card: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/cards/{name}"}}
        Page: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/"}}
        DietitiansPage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/dietitian"}}
        OperatorsPage: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/operator"}}
        Reference: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/reference"}}
        Static: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/static/{version}/{folder}/{name}"}}
        # Any other path, so that it too gets a problem document. A default route would also take
        # OPTIONS, which API Gateway must answer itself for CORS.
        OtherGet: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/{proxy+}"}}
        OtherPost: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: POST, Path: "/{proxy+}"}}
        OtherPut: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/{proxy+}"}}
        OtherPatch: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PATCH, Path: "/{proxy+}"}}
        OtherDelete: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: DELETE, Path: "/{proxy+}"}}

  Alarms:
    Type: AWS::CloudFormation::Stack
    Metadata:
      # sam uploads the local template.
      cfn-lint: {config: {ignore_checks: [W3002]}}
    Properties:
      TemplateURL: infra/alarms.yaml
      Parameters:
        Email: !Ref AlarmEmail
        StackName: !Ref AWS::StackName
        Api: !Ref Api
        ApiLogs: !Ref ApiLogs
        Logs: !Ref Logs
        Table: !Ref Table
        BeaconFunction: !Ref BeaconFunction
        FailedPhotoQueue: !GetAtt FailedPhotoQueue.QueueName
        WebhookQueue: !GetAtt WebhookQueue.QueueName

  Training:
    Type: AWS::CloudFormation::Stack
    Condition: Trains
    Metadata:
      cfn-lint: {config: {ignore_checks: [W3002]}}
    Properties:
      TemplateURL: infra/batch/template.yaml
      Parameters:
        Image: !Ref TrainingImage
        Schedule: !Ref TrainingSchedule
        AlarmTopic: !GetAtt Alarms.Outputs.Topic
        StackName: !Ref AWS::StackName
        StackArn: !Ref AWS::StackId
        TableArn: !GetAtt Table.Arn
        BucketArn: !GetAtt Bucket.Arn
        LogGroup: !Ref Logs

Outputs:
  Url:
    Description: The page and the API
    Value: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Site.DomainName}"]
  CloudFrontDomain:
    Description: Where the DNS record of DomainName must point
    Value: !GetAtt Site.DomainName
  ApiUrl:
    Description: The same as Url without CloudFront, for a backend in the same region
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Bucket
  PhotoQueue:
    Value: !Ref PhotoQueue
  WebhookQueue:
    Value: !Ref WebhookQueue
  FailedPhotoQueue:
    Description: Photos of an import that the embedding function failed on five times
    Value: !Ref FailedPhotoQueue
  AlarmTopic:
    Description: The SNS topic of all alarms, for a pager or a chat
    Value: !GetAtt Alarms.Outputs.Topic
