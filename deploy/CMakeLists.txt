# What `cmake --install` copies. Each program is a component, and a Debian package, of its own.
include(GNUInstallDirs)

set(pages ${CMAKE_CURRENT_BINARY_DIR}/man)
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT ${pages}/ulam/ulam.1.gz
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/man-pages $<TARGET_FILE:ulam> ${pages}
        DEPENDS ulam install/man-pages install/man-page.awk install/ulam-mpi.1
        VERBATIM)
    add_custom_target(pages ALL DEPENDS ${pages}/ulam/ulam.1.gz)
    add_dependencies(programs pages)
endif()

function(install_program program)
    set(part COMPONENT ${program})
    install(TARGETS ${program} ${part})
    install(FILES install/completion.bash RENAME ${program}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions ${part})
    install(DIRECTORY ${pages}/${program}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 ${part} OPTIONAL)
endfunction()

install_program(ulam)
if(ULAM_MPI)
    install_program(ulam-mpi)
endif()

set(root ${PROJECT_SOURCE_DIR})
install(TARGETS ulam-extern COMPONENT ulam)
install(FILES ${root}/worker/extern/ulam_extern.h TYPE INCLUDE COMPONENT ulam)
install(DIRECTORY systemd/ DESTINATION lib/systemd/system COMPONENT ulam)
install(DIRECTORY ${root}/docs ${root}/examples TYPE DOC COMPONENT ulam)
install(FILES ${root}/README.md ${root}/CHANGELOG.md ulam.sbatch TYPE DOC COMPONENT ulam)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Ulam maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Monte Carlo service with the same bits on any machines")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ULAM_PACKAGE_NAME ulam)
set(CPACK_DEBIAN_ULAM_DESCRIPTION "Runs a model on CPUs and NVIDIA GPUs, here or across a network.")
set(CPACK_DEBIAN_ULAM_PACKAGE_DEPENDS "libcurl4, libwebsockets-evlib-uv") # loaded at run time
set(CPACK_DEBIAN_ULAM_PACKAGE_SUGGESTS "ulam-mpi, openssh-client, slurm-client")
set(CPACK_DEBIAN_ULAM-MPI_PACKAGE_NAME ulam-mpi)
set(CPACK_DEBIAN_ULAM-MPI_DESCRIPTION "Makes all the ranks of an Open MPI job one machine.")
set(CPACK_DEBIAN_ULAM-MPI_PACKAGE_DEPENDS "openmpi-bin, ulam (= ${PROJECT_VERSION})")
include(CPack)
