/* Included before a file, this makes Clang take the branches that were written for MSVC. The system's
 * headers come first, because MinGW's need to know the real compiler. */
#include <intrin.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#undef __GNUC__
#undef __forceinline /* MinGW's macro hides the keyword */
