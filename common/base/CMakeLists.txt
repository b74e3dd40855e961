add_library(ufm_base STATIC arena.c buffer.c clock.c command.c encoding.c error.c files.c map.c signals.c
    text.c)
find_package(Iconv REQUIRED)
target_link_libraries(ufm_base PUBLIC m PRIVATE Iconv::Iconv)
