add_library(ufm_network STATIC resnet.c shape.c)
target_link_libraries(ufm_network PUBLIC ufm_base)
