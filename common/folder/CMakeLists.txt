add_library(ufm_folder STATIC event.c folder.c frame.c journal.c lease.c ledger.c models.c snapshot.c states.c
    images/copy.c images/digests.c images/memo.c images/pixels.c)
target_link_libraries(ufm_folder PUBLIC ufm_model)
