# The plug-in that writes traces.

$(call plugin,trace,otf2,lib/tracer/*.c)
