add_library(ufm_worker STATIC gauge.c local_trainers.c placing.c quota.c rank.c
    trainer/checkpoint.c trainer/errors.c trainer/fold_inputs.c trainer/lent_cores.c trainer/linear_mse.c
    trainer/measure.c trainer/member.c trainer/pack_run.c trainer/recorder.c trainer/timing.c trainer/train.c
    trainer/trainer.c)
target_link_libraries(ufm_worker PUBLIC ufm_message ufm_engine PRIVATE ufm_model ufm_results)
