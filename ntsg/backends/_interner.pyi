from ntsg.backends import interner

# The extension has the stand-ins' interface exactly.
Interner = interner.DictInterner
count_ids = interner.plain_count_ids
count_lines = interner.plain_count_lines
find_cases = interner.plain_find_cases
find_leads = interner.plain_find_leads
gather = interner.plain_gather
joined = interner.plain_joined
locate = interner.plain_locate
place_positions = interner.plain_place_positions
valid_size = interner.plain_valid_size
without_unknown = interner.plain_without_unknown
