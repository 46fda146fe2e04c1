/* Declarations shared by the Go and C parts of the library. Hosts do not include this file. */
#include <stdlib.h>

#include "bridle.h"

/* With these, cgo declares each export just as bridle.h does, so the compiler detects a mismatch. */
typedef const char const_char;
typedef const char *const const_string;
typedef void *pointer;
typedef const void *const_pointer;
typedef const bridle_reading const_reading;
typedef const bridle_source const_source;
typedef const bridle_shape const_shape;
typedef const bridle_decision const_decision;

/* Stores `texts` as this thread's error, and takes ownership: a message, a NUL, and its JSON. */
void bridle_store_error(char *texts);
