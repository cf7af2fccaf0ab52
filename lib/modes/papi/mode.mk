# The plug-in that reads hardware counters, and its top-down recipes.

$(call plugin,papi,papi@5.6,lib/modes/papi/plugin/*.c)
$(foreach file,$(wildcard lib/modes/papi/recipes/*.recipe), \
    $(call ship,$(file),share/ranktap/topdown/$(notdir $(file))))
