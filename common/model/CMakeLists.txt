add_library(ufm_model STATIC encoder.c encoder_metadata.c extras.c file.c fit_inputs.c fit_targets.c fit_version_2.c metadata.c mlp_tensors.c
    predictor.c resnet_tensors.c safetensors.c c_source/manual.c c_source/write.c)
target_link_libraries(ufm_model PUBLIC ufm_job dependency::jansson)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
embed_text(ufm_model C_RUNTIME c_source/runtime.h)
