/* Attributes of each role, and calls that are not served. */
#include <caliper/cali.h>

#include <assert.h>

int main(void) {
    cali_config_set("CALI_CALIPER_ATTRIBUTE_DEFAULT_SCOPE", "process");
    cali_init();
    cali_id_t stage =
        cali_create_attribute("stage", CALI_TYPE_STRING, CALI_ATTR_NESTED | CALI_ATTR_LEVEL_5);
    cali_id_t size = cali_create_attribute("size", CALI_TYPE_INT, CALI_ATTR_GLOBAL);
    assert(cali_is_initialized() && cali_find_attribute("stage") == stage);
    assert(cali_find_attribute("absent") == CALI_INV_ID);
    cali_set_int(size, -7);
    cali_set_string(stage, "first");
    cali_begin_string(cali_loop_attr_id, "steps");
    cali_id_t iteration = cali_make_loop_iteration_attribute("steps");
    for (int i = 0; i < 3; i++) {
        cali_begin_int(iteration, i);
        cali_begin_int_byname("plain", i);
        cali_begin_string_byname("region", "step");
        cali_push_snapshot(CALI_SCOPE_THREAD, 0, NULL, NULL);
        cali_end_byname("region");
        cali_end_byname("plain");
        cali_end(iteration);
    }
    cali_end(cali_loop_attr_id);
    cali_set_string_byname("stage", "second");
    cali_end(stage);
    cali_end(CALI_INV_ID);
    return 0;
}
