from ntsg.backends.interner import DictInterner

# The extension has the stand-in's interface exactly.
Interner = DictInterner
