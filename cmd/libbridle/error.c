/* Each thread's latest error. It is implemented in C because Go has no thread-local storage. */
#include <pthread.h>

#include "internal.h"

static pthread_key_t key;

__attribute__((constructor)) static void create_key(void) { pthread_key_create(&key, free); }

__attribute__((visibility("hidden"))) void bridle_store_error(char *texts) {
    free(pthread_getspecific(key));
    pthread_setspecific(key, texts);
}

const char *bridle_error(void) {
    const char *texts = pthread_getspecific(key);
    return texts ? texts : "";
}

const char *bridle_error_json(void) {
    const char *texts = pthread_getspecific(key);
    return texts ? texts + strlen(texts) + 1 : "{\"status\":0,\"message\":\"\"}";
}

void bridle_free(void *memory) { free(memory); }
