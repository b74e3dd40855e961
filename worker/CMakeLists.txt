add_library(ufm_worker STATIC lockstep.c member.c pool.c probe.c quota.c rank.c recorder.c seats.c trainer.c)
target_link_libraries(ufm_worker PUBLIC ufm_message ufm_engine PRIVATE ufm_model ufm_results)
