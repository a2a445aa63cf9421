/* Libraries that are loaded only when they are needed. */
#pragma once

#include <dlfcn.h>

/* A function of a library from dlopen, with the type that the library's header gives it. */
#define FROM_LIBRARY(library, function) ((__typeof__(&(function)))dlsym(library, #function))
