add_library(ufm_message STATIC channel.c message.c orders.c ranks.c)
target_link_libraries(ufm_message PUBLIC ufm_folder MPI::MPI_C)
