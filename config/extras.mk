# Plug-ins and other parts that depend on what the machine has. build.mk defines `plugin` and `ship`.

$(call plugin,json,jansson,lib/json/*.c)
$(call plugin,placement,hwloc,lib/modes/placement/*.c)
$(call plugin,papi,papi,lib/modes/papi/*.c)
$(foreach file,$(wildcard share/topdown/*.recipe),$(call ship,$(file),$(file:share/%=share/ranktap/%)))

include config/api.mk
include config/sampling.mk
include config/ga.mk
include config/cuda.mk
include config/analysis.mk
include config/replay.mk
include config/scale.mk
