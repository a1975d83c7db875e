! solver.c in Fortran.
!
!     gfortran -O2 -shared -fPIC -o libsolver.so solver.f90
!     ulam run frame.json --extern solver=./libsolver.so
function solver(count, argument_count, arguments, result_count, results) bind(c)
    use iso_c_binding, only: c_double, c_int
    implicit none
    integer(c_int) :: solver
    integer(c_int), value :: count, argument_count, result_count
    real(c_double), intent(in) :: arguments(argument_count, count)
    real(c_double), intent(out) :: results(result_count, count)
    integer(c_int), parameter :: wrong_counts = -1000
    integer :: i

    solver = merge(0, wrong_counts, argument_count == 3 .and. result_count == 2)
    if (solver /= 0) return
    do i = 1, count
        results(:, i) = solve(arguments(1, i), arguments(2, i), arguments(3, i))
    end do

contains

    pure function solve(mass, stiffness, peak_load) result(peaks)
        real(c_double), intent(in) :: mass, stiffness, peak_load
        real(c_double), parameter :: step = 2d-4, yield_force = 1d5
        real(c_double) :: peaks(2), load, speed, drift, force
        integer :: turn

        load = peak_load
        speed = 0
        drift = 0
        force = 0
        peaks = 0
        do turn = 1, 500
            speed = speed + step / mass * (load - force)
            drift = drift + step * speed
            force = min(force + stiffness * step * speed, yield_force)
            load = load * 0.998d0
            peaks = max(peaks, [force, drift])
        end do
    end function
end function
