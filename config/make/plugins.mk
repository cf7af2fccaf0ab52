# Plug-ins and other parts that depend on what the machine has. build.mk defines `plugin` and `ship`.

$(call plugin,json,jansson,lib/json/*.c)
$(call plugin,placement,hwloc,lib/modes/placement/*.c)
$(call plugin,papi,papi,lib/modes/papi/*.c)
$(foreach file,$(wildcard share/topdown/*.recipe),$(call ship,$(file),$(file:share/%=share/ranktap/%)))

include config/make/api.mk
include config/make/sampling.mk
include config/make/ga.mk
include config/make/cuda.mk
include config/make/tracer.mk
include config/make/analysis.mk
include config/make/replay.mk
