# Plug-ins and other parts that depend on what the machine has. build.mk defines `plugin` and `ship`.

$(call plugin,json,jansson,lib/job/session/json/*.c)

include config/make/api.mk
include config/make/analysis.mk
include config/make/replay.mk
include $(wildcard lib/modes/*/mode.mk)
