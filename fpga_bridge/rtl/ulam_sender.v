// Sends a message as a frame of fpga_bridge/frame.h. `data` is the message's byte at `index`. It has
// eight clocks to follow a change, and `size` has as long after `start`.
module ulam_sender (
    input clk,
    input reset,
    input start,
    input [9:0] size,
    output reg [9:0] index,
    input [7:0] data,
    output busy,
    input ready,
    output reg send,
    output reg [7:0] byte_out
);
    localparam [2:0] IDLE = 0, OPEN = 1, FETCH = 2, MESSAGE = 3, CHECKSUM = 4, PAD = 5, CLOSE = 6;

    reg [2:0] phase;
    reg [7:0] current;
    reg [4:0] bit_count;
    reg [2:0] grouped;
    reg [31:0] remainder;
    reg is_last;

    assign busy = phase != IDLE;
    wire next_bit = phase == MESSAGE ? current[0] : phase == CHECKSUM && !remainder[0];
    wire has_bit = phase == MESSAGE || phase == CHECKSUM || (phase == PAD && grouped != 0);

    always @(posedge clk) begin
        send <= 0;
        is_last <= index == size;
        if (ready && !send) begin
            if (has_bit) begin
                byte_out <= {1'b0, next_bit, byte_out[6:1]};
                grouped <= grouped == 6 ? 0 : grouped + 1;
                send <= grouped == 6;
                bit_count <= bit_count + 1;
            end
            case (phase)
                OPEN, CLOSE: begin
                    byte_out <= 8'hff;
                    send <= 1;
                    grouped <= 0;
                    index <= 0;
                    remainder <= 32'hffffffff;
                    phase <= phase == OPEN ? FETCH : IDLE;
                end
                FETCH: begin
                    current <= data;
                    index <= index + 1;
                    bit_count <= 0;
                    phase <= is_last ? CHECKSUM : MESSAGE;
                end
                MESSAGE: begin
                    current <= current >> 1;
                    remainder <= (remainder >> 1) ^ (remainder[0] ^ current[0] ? 32'hedb88320 : 0);
                    if (bit_count == 7) phase <= FETCH;
                end
                CHECKSUM: begin
                    remainder <= remainder >> 1;
                    if (bit_count == 31) phase <= PAD;
                end
                PAD: if (grouped == 0) phase <= CLOSE;
                default: ;
            endcase
        end
        if (start) phase <= OPEN;
        if (reset) begin
            phase <= IDLE;
            send <= 0;
        end
    end
endmodule
