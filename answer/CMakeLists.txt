add_library(ufm_answer STATIC advice.c answer.c ensemble.c interval.c keeping.c picking.c predict.c ranking.c ridge.c
    setting.c source.c study.c testing.c winner.c)
target_link_libraries(ufm_answer PUBLIC ufm_results ufm_model PRIVATE ufm_engine dependency::lapacke)
