"""How much input sizer takes. docs/reference/workloads.md states these for users."""

MIB = 2**20

FORMAT_VERSION = 1  # the newest that it reads, and the one that it writes

YAML_BYTES = 8 * MIB
PROFILE_BYTES = 256 * 1024
CSV_BYTES = 64 * MIB
MANIFEST_BYTES = 256 * MIB
TERRAFORM_PLAN_BYTES = 512 * MIB

NESTING = 32
MANIFEST_NESTING = 200  # in objects that are passed over, such as a custom resource's schema
VALUES = 1_250_000  # keys and values in one YAML file
CSV_CELLS = 4_000_000
ALIASED_VALUES = 1_000_000
ENTRIES = 15_000  # in one mapping or list, and so also services
SCENARIOS = 100
SITES = 100
RANGES = 12  # that one service depends on
YEARS = 50
GROWTH_FACTOR = 10**9

NUMBER_SIZE = 10**18
NUMBER_DIGITS = 30
QUANTITY_LENGTH = 80

FORMULA_LENGTH = 2_000
FORMULA_DEPTH = 40
PROFILE_TERMS = 5_000
RESULT_BITS = 4_096
RESULT_SIZE = 10**40
PROFILE_PARTS = 64  # roles, and each role's node sizes, rules and scale-out modes; tiers
EXTENDS_DEPTH = 10

DEMAND_COLUMNS = 16
COLUMN_NAME_LENGTH = 50
HISTORY_STEPS = 1_000_000  # in one window
REPLY_BYTES = 64 * MIB
REPLY_SECONDS = 60
MOMENTS = 24  # past this, the nearest are merged
KEPT_PEAKS = 1_000  # in an observed file, with those at which the kind of traffic is worst
TREND_SLOPE = 100  # a year, in the logarithm of the load

PROBLEMS_SHOWN = 100
