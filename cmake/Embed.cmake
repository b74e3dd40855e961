# Adds to the target a source that defines `const char SYMBOL[]` as the text of a file.
function(embed_text target symbol path)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
    file(GENERATE OUTPUT ${symbol}.c CONTENT "extern const char ${symbol}[];\nconst char ${symbol}[] = {${bytes}0};\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endfunction()
