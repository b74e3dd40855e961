add_library(ufm_message STATIC channel.c launcher.c message.c orders.c)
target_link_libraries(ufm_message PUBLIC ufm_folder)

if(UFMSWEEP_MPI)
    target_sources(ufm_message PRIVATE ranks.c)
    target_link_libraries(ufm_message PUBLIC MPI::MPI_C)
else()
    target_sources(ufm_message PRIVATE ranks_alone.c)
endif()
