// Exports the functions that jfrw.h otherwise defines inline.

#define JFRW_VALUE_API JFRW_API
#include "jfrw/jfrw.h"  // IWYU pragma: keep
