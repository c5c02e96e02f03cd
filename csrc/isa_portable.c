#define NAME portable
#include "build.h"
