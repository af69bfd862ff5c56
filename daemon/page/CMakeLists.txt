sinkd_library(page sinkd_http)
file(GLOB files CONFIGURE_DEPENDS *.html *.css *.js *.svg)
sinkd_embed(page ${files})
