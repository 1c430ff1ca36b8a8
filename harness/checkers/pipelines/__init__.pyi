from .comparing import compare as compare, compare_releases as compare_releases
from .explaining import explain as explain
from .identifying import identify as identify
from .options import lacks_inputs as lacks_inputs, own_options as own_options, with_quick_cases as with_quick_cases
from .pinning import record as record
from .porting import port as port
from .verifying import verify as verify

RUNS_ALONE: bool
