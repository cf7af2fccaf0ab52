/* A library with one frame to walk through. */
void call_back(void (*function)(void));

static volatile int calls;

void call_back(void (*function)(void)) {
    function();
    calls++;
}
