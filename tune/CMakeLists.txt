add_library(ufm_tune STATIC dry_run.c logarithms.c moves.c rounds.c setting.c sweep_file.c table.c tuner.c)
target_link_libraries(ufm_tune PUBLIC ufm_answer ufm_coordinator)
