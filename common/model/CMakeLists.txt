add_library(ufm_model STATIC file.c resnet_tensors.c safetensors.c)
target_link_libraries(ufm_model PUBLIC ufm_job PRIVATE dependency::jansson)
