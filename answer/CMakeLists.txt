add_library(ufm_answer STATIC advice.c answer.c ensemble.c interval.c keeping.c picking.c predict.c ranking.c ridge.c
    setting.c source.c study.c testing.c winner.c
    blend.c calibration.c cloud.c domain.c error_size.c extras.c held_out.c importance.c noise.c outside.c
    prediction_interval.c)
target_link_libraries(ufm_answer PUBLIC ufm_results ufm_model PRIVATE ufm_engine dependency::lapacke)
