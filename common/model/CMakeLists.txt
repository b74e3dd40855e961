add_library(ufm_model STATIC encoder.c encoder_metadata.c file.c fit_inputs.c fit_targets.c fit_version_2.c metadata.c mlp_tensors.c
    predictor.c resnet_tensors.c safetensors.c)
target_link_libraries(ufm_model PUBLIC ufm_job dependency::jansson)
