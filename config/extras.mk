# Plug-ins and other parts that depend on what the machine has. build.mk defines `plugin` and `ship`.

$(call plugin,json,jansson,lib/json/*.c)
$(call plugin,placement,hwloc,lib/modes/placement/*.c)
