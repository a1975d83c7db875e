// A 16-bit machine for each lane, all on one program, which seeds the lanes' next streams.
//
// `prepare` runs the steps that compute the settings, and `hand_over` those that shift them into the
// lanes. A step is {action[4], shift[4], result[8], a[8], b[8]}, where a and b name registers or
// are together an immediate. Its result may be read by the fourth step after it.
module ulam_setter #(
    parameter LANES = 1,
    parameter PARAMETERS = 0,
    parameter integer PREPARE_STEPS = 1,
    parameter integer STEPS = 2
) (
    input clk,
    input stop,
    input prepare,
    input hand_over,
    output idle,
    input [64*PARAMETERS+191:0] inputs,  // the third is lane 0's offset
    output reg load,
    output [16*LANES-1:0] words
);
    localparam [3:0] CONSTANT = 1, INPUT = 2, ADD = 3, ADD_CARRY = 4, SUBTRACT = 5,
                     SUBTRACT_BORROW = 6, AND = 7, OR = 8, XOR = 9, FUNNEL = 10, EMIT = 11;
    localparam ADDRESS_BITS = $clog2(STEPS);
    localparam INPUT_BITS = $clog2(4 * PARAMETERS + 12);
    localparam integer LAST_TO_PREPARE = PREPARE_STEPS - 1, LAST = STEPS - 1;

    reg [ADDRESS_BITS-1:0] address;
    reg [4:0] active;  // by stage: fetch, read, compute, choose, write
    wire [31:0] step;
    ulam_microcode microcode (.clk(clk), .address(address), .step(step));

    assign idle = active == 0 && !prepare && !hand_over;
    wire at_end = address == LAST_TO_PREPARE[ADDRESS_BITS-1:0] || address == LAST[ADDRESS_BITS-1:0];

    reg [3:0] computing, choosing, shift;
    reg [15:0] immediate, given;
    reg [7:0] home_computing, home_choosing, home_writing;
    reg subtracts, carries, is_offset, writes;

    always @(posedge clk) begin
        active <= {active[3:0], prepare || hand_over || (active[0] && !at_end)};
        if (active[0]) address <= address + 1;
        if (prepare) address <= 0;
        if (stop) active <= 0;

        computing <= active[1] ? step[31:28] : 0;
        subtracts <= step[31:28] == SUBTRACT || step[31:28] == SUBTRACT_BORROW;
        carries <= step[31:28] == ADD_CARRY || step[31:28] == SUBTRACT_BORROW;
        {shift, home_computing, immediate} <= step[27:0];

        choosing <= computing;
        home_choosing <= home_computing;
        given <= computing == CONSTANT ? immediate : inputs[16*immediate[INPUT_BITS-1:0]+:16];
        is_offset <= computing == INPUT && immediate == 8;

        home_writing <= home_choosing;
        writes <= choosing != 0 && choosing != EMIT;
        load <= choosing == EMIT;
    end

    genvar lane;
    generate
        for (lane = 0; lane < LANES; lane = lane + 1) begin : lanes
            localparam integer LANE = lane;
            reg [15:0] registers[0:255];
            reg [15:0] a, b, sum, logical, funnelled, result;
            reg carry;
            wire [31:0] pair = {a, b};
            assign words[16*lane+:16] = result;

            always @(posedge clk) begin
                a <= registers[step[15:8]];
                b <= registers[step[7:0]];

                if (computing >= ADD && computing <= SUBTRACT_BORROW)
                    {carry, sum} <= {1'b0, a} + {1'b0, b ^ {16{subtracts}}}
                                    + {16'b0, carries ? carry : subtracts};
                logical <= computing == AND ? a & b : computing == OR ? a | b : a ^ b;
                funnelled <= pair[{1'b0, shift}+:16];

                case (choosing)
                    CONSTANT, INPUT: result <= given + (is_offset ? LANE[15:0] : 0);
                    AND, OR, XOR, EMIT: result <= logical;
                    FUNNEL: result <= funnelled;
                    default: result <= sum;
                endcase

                if (writes) registers[home_writing] <= result;
            end
        end
    endgenerate
endmodule
