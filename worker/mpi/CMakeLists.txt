add_library(dealer dealer.c)
target_link_libraries(dealer PUBLIC devices)

if(ULAM_MPI)
    add_library(mpi_device mpi_device.c share.c station.c world.c)
    target_link_libraries(mpi_device PUBLIC dealer PRIVATE MPI::MPI_C)
endif()
