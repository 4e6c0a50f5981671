"""Lambda handlers. Each route validates, authorises and calls a service."""

import gc
import os

from palate.common.settings import Settings

ON_LAMBDA = Settings(os.environ).is_lambda

# A cold start allocates many objects and little garbage. The resolver enables the collector after
# the first invocation.
if ON_LAMBDA:
    gc.disable()
