// The iCEBreaker: an iCE40 UP5K with a 12 MHz clock and a USB serial port. The green LED shows a run,
// and the button resets.
module icebreaker #(
    parameter DIVF = 55,  // the clock is 12 MHz * (DIVF + 1) / 2^DIVQ
    parameter DIVQ = 4
) (
    input crystal,
    input button_n,
    input rx,
    output tx,
    output led_n
);
    wire clk, locked, busy;
    reg [1:0] running = 0;

    SB_PLL40_PAD #(
        .FEEDBACK_PATH("SIMPLE"), .DIVR(0), .DIVF(DIVF), .DIVQ(DIVQ), .FILTER_RANGE(1)
    ) pll (
        .PACKAGEPIN(crystal), .PLLOUTGLOBAL(clk), .LOCK(locked), .RESETB(1'b1), .BYPASS(1'b0)
    );

    always @(posedge clk) running <= {running[0], locked && button_n};
    assign led_n = !busy;

    ulam ulam (.clk(clk), .reset(!running[1]), .rx(rx), .tx(tx), .busy(busy));
endmodule
