add_library(ufm_answer STATIC advice.c answer.c interval.c ranking.c ridge.c setting.c study.c)
target_link_libraries(ufm_answer PUBLIC ufm_results ufm_model PRIVATE ufm_engine dependency::lapacke)
