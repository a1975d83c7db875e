// Eight data bits, no parity, one stop bit. `received` and `send` last one clock.
module ulam_uart #(
    parameter CLOCKS_PER_BIT = 12
) (
    input clk,
    input reset,
    input rx,
    output tx,
    output reg received,
    output reg [7:0] byte_in,
    output reg ready,
    input send,
    input [7:0] byte_out
);
    localparam TIMER_BITS = $clog2(CLOCKS_PER_BIT);
    localparam integer WHOLE = CLOCKS_PER_BIT - 1;
    localparam integer HALF = CLOCKS_PER_BIT / 2 - 1;

    reg [1:0] line;  // brings rx into this clock's domain
    reg [3:0] bits_to_come;
    reg [TIMER_BITS-1:0] rx_timer;

    always @(posedge clk) begin
        line <= {line[0], rx};
        received <= 0;
        rx_timer <= rx_timer - 1;
        if (bits_to_come == 0) begin
            rx_timer <= HALF[TIMER_BITS-1:0];
            if (!line[1]) bits_to_come <= 10;
        end else if (rx_timer == 0) begin
            rx_timer <= WHOLE[TIMER_BITS-1:0];
            bits_to_come <= bits_to_come - 1;
            if (bits_to_come == 1) received <= 1;
            else byte_in <= {line[1], byte_in[7:1]};
        end
        if (reset) begin
            line <= 2'b11;
            bits_to_come <= 0;
        end
    end

    reg [8:0] outgoing;
    reg [3:0] bits_to_go;
    reg [TIMER_BITS-1:0] tx_timer;
    assign tx = outgoing[0];

    always @(posedge clk) begin
        tx_timer <= tx_timer - 1;
        if (send) begin
            outgoing <= {byte_out, 1'b0};
            bits_to_go <= 9;
            tx_timer <= WHOLE[TIMER_BITS-1:0];
            ready <= 0;
        end else if (!ready && tx_timer == 0) begin
            outgoing <= {1'b1, outgoing[8:1]};
            bits_to_go <= bits_to_go - 1;
            tx_timer <= WHOLE[TIMER_BITS-1:0];
            ready <= bits_to_go == 0;
        end
        if (reset) begin
            outgoing <= 9'h1ff;
            ready <= 1;
        end
    end
endmodule
