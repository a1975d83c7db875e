// Takes the frames of fpga_bridge/frame.h apart, a bit on each clock. It passes on every byte, those
// of the checksum too, and says only at the end whether they were sound.
module ulam_receiver (
    input clk,
    input reset,
    input received,
    input [7:0] byte_in,
    output reg has_byte,
    output reg [7:0] data,
    output reg [9:0] count,  // of the frame's bytes before this one
    output reg is_sound      // for one clock, while `count` has the frame's size
);
    reg [6:0] group;
    reg [6:0] pending;  // a one for each bit left in the group
    reg [2:0] bit_count;
    reg [31:0] remainder;
    reg adds_up, restart;

    always @(posedge clk) begin
        has_byte <= pending[0] && bit_count == 7;
        if (pending[0]) begin
            group <= group >> 1;
            pending <= pending >> 1;
            data <= {group[0], data[7:1]};
            bit_count <= bit_count + 1;
            remainder <= (remainder >> 1) ^ (remainder[0] ^ group[0] ? 32'hedb88320 : 0);
        end
        if (received && !byte_in[7]) begin
            group <= byte_in[6:0];
            pending <= 7'h7f;
        end
        if (has_byte) begin
            count <= count + 1;
            adds_up <= remainder == 32'hdebb20e3;
        end
        is_sound <= received && byte_in[7] && adds_up;
        restart <= (received && byte_in[7]) || reset;
        if (restart) begin
            pending <= 0;
            bit_count <= 0;
            remainder <= 32'hffffffff;
            count <= 0;
            adds_up <= 0;
        end
    end
endmodule
