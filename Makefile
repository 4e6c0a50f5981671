PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
# sam pins its libraries tightly, so it lives in an environment of its own.
SAM := .venv/sam/bin/sam
MINISTACK := .venv/ministack/bin/ministack
# Lambda's own client, with nothing beside it.
RUNTIME := .venv/lambda-runtime
STACK ?= palate
VALIDATE := AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_EC2_METADATA_DISABLED=true \
	$(SAM) validate --lint --region us-east-1 --template
PIN := $(UV) pip compile --quiet --upgrade --no-header --no-annotate --python-version 3.13 \
	--python-platform linux

export SAM_CLI_TELEMETRY := 0
export ORT_DISABLE_TELEMETRY := 1
# uv installs no bytecode, so without a cache every subprocess of a test would compile its libraries.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint test-real test-stack fuzz emulator format openapi pins build deploy training-image

demo: .venv/demo.installed
	@$(BIN)/palate demo $(if $(PORT),--port $(PORT))

install: .venv/dev.installed $(SAM)

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(VALIDATE) template.yaml
	$(VALIDATE) infra/alarms.yaml
	$(VALIDATE) infra/batch/template.yaml

# Needs PALATE_DATASETS, and downloads the photo model.
test-real: install
	$(BIN)/pytest -m real

# Builds the functions for this machine, and runs them on an emulator of AWS.
test-stack: install emulator
	$(BIN)/pytest -m stack

# Schemathesis, with many more cases than `make test` gives it.
fuzz: install
	PALATE_FUZZ_EXAMPLES=200 $(BIN)/pytest --numprocesses auto tests/security/test_schema.py

emulator: $(MINISTACK) $(RUNTIME)

format: install
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

openapi: install
	$(BIN)/python -m palate_functions.document > functions/palate_functions/openapi.json

pins: $(UV)
	$(PIN) layers/core/requirements.in -o layers/core/requirements.txt
	$(PIN) --no-deps layers/vision/requirements.in -o layers/vision/requirements.txt
	$(PIN) pyproject.toml --extra train -o infra/batch/requirements.txt

# With uv on the path, which finds Python 3.13 for the bytecode.
build: install
	PATH="$(CURDIR)/$(BIN):$$PATH" $(SAM) build

# Verdicts are rebuilt so that a better vocabulary reaches the published catalog.
deploy: build
	$(SAM) deploy --stack-name $(STACK) --resolve-s3 --capabilities CAPABILITY_IAM \
		--no-fail-on-empty-changeset $(if $(PARAMETERS),--parameter-overrides $(PARAMETERS))
	$(BIN)/palate catalog rebuild --stack $(STACK)

# Needs Docker and the AWS CLI, since `sam deploy` neither builds nor pushes a Fargate image.
training-image:
	@set -e; name=$$(echo $(STACK)-training | tr A-Z a-z); \
	uri=$$(aws ecr describe-repositories --repository-names $$name --output text \
			--query 'repositories[0].repositoryUri' 2>/dev/null \
		|| aws ecr create-repository --repository-name $$name --output text \
			--query repository.repositoryUri); \
	image=$$uri:$$(date -u +%Y%m%dT%H%M%SZ); \
	docker build --platform linux/amd64 --file infra/batch/Dockerfile --tag $$image .; \
	aws ecr get-login-password | docker login --username AWS --password-stdin $${uri%%/*}; \
	docker push $$image; \
	echo "Now run: make deploy STACK=$(STACK) PARAMETERS=TrainingImage=$$image"

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Palate needs Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/demo.installed: pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --editable '.[photos]'
	@touch $@

.venv/dev.installed: pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --editable '.[photos,train,plots,dev]'
	@touch $@ .venv/demo.installed

$(SAM): | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .venv/sam
	$(UV) pip install --quiet --python .venv/sam/bin/python aws-sam-cli

# It runs the built functions with its own Python, which must therefore be Lambda's.
$(MINISTACK): | $(UV)
	$(UV) venv --quiet --clear --python 3.13 .venv/ministack
	$(UV) pip install --quiet --python .venv/ministack/bin/python ministack==1.5.33 aws-sam-translator

$(RUNTIME): | $(MINISTACK)
	$(UV) pip install --quiet --python .venv/ministack/bin/python --target $@ awslambdaric
