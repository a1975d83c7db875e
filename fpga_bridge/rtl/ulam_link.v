// The board's side of fpga_bridge/protocol.h.
//
// An order goes straight into the engine's register, before its checksum is known. So whatever looks
// like one stops the engine, and only a sound one starts it again.
module ulam_link #(
    parameter CLOCKS_PER_BIT = 12,
    parameter GREETING_BITS = 304,
    parameter [GREETING_BITS-1:0] GREETING = 0,
    parameter integer ORDER_BYTES = 28,
    parameter RESULT_BYTES = 8192
) (
    input clk,
    input reset,
    input rx,
    output tx,
    output reg start,
    output reg stop,
    output reg [8*ORDER_BYTES-1:0] order,
    input busy,
    input done,
    input [15:0] size,
    output [$clog2(RESULT_BYTES)-2:0] address,
    input [15:0] word
);
    localparam [7:0] HELLO = 1, RUN = 3, READ = 4;
    localparam [7:0] BOARD_IDLE = 16, BOARD_BUSY = 17, BOARD_DONE = 18;
    localparam [9:0] HEAD = 2, CHECKSUM = 4, GREETING_BYTES = GREETING_BITS / 8;
    localparam [31:0] TAG = GREETING[79:48];

    wire received, ready, send, has_byte, is_sound, replying;
    wire [7:0] byte_in, byte_out, data;
    wire [9:0] count, index;
    reg answer;
    reg [9:0] reply_size;
    reg [7:0] reply_byte;

    ulam_uart #(.CLOCKS_PER_BIT(CLOCKS_PER_BIT)) uart (
        .clk(clk), .reset(reset), .rx(rx), .tx(tx), .received(received), .byte_in(byte_in),
        .ready(ready), .send(send), .byte_out(byte_out)
    );
    ulam_receiver receiver (
        .clk(clk), .reset(reset), .received(received), .byte_in(byte_in), .has_byte(has_byte),
        .data(data), .count(count), .is_sound(is_sound)
    );
    ulam_sender sender (
        .clk(clk), .reset(reset), .start(answer), .size(reply_size), .index(index),
        .data(reply_byte), .busy(replying), .ready(ready), .send(send), .byte_out(byte_out)
    );

    // The request that is arriving.
    reg [7:0] number;
    reg [15:0] offset;
    reg is_hello, is_run, is_read, in_order, tag_matches, is_whole;

    always @(posedge clk) begin
        if (has_byte && count == 0) number <= data;
        if (has_byte && count == 1) begin
            is_hello <= data == HELLO;
            is_run <= data == RUN;
            is_read <= data == READ;
        end
        if (has_byte && (count == 2 || count == 3)) offset <= {data, offset[15:8]};
        if (has_byte && in_order) order <= {data, order[8*ORDER_BYTES-1:8]};
        in_order <= is_run && count >= HEAD && count < HEAD + ORDER_BYTES[9:0];
        tag_matches <= order[31:0] == TAG;
        is_whole <= count == HEAD + ORDER_BYTES[9:0] + CHECKSUM;

        stop <= in_order || reset;
        start <= is_sound && is_run && is_whole && tag_matches;
        answer <= is_sound && (is_hello || is_run || is_read) && !replying;
    end

    // Its reply, whose parts settle one after another while the frame's first mark goes out.
    reg [2:0] settling;
    reg [7:0] reply_number, state, greeting_byte, result_byte, head_byte;
    reg [15:0] first, known_size, place;
    reg [16:0] unread;
    reg greets, reads, in_head;
    assign address = place[$clog2(RESULT_BYTES)-1:1];
    wire unused = &{1'b0, place};

    localparam [1023:0] HELLO_REPLY = {{1008 - GREETING_BITS{1'b0}}, GREETING, 16'b0};

    always @(posedge clk) begin
        settling <= {settling[1:0], answer};
        if (answer) begin
            reply_number <= number;
            greets <= is_hello;
            reads <= is_read;
            first <= offset;
        end
        if (settling[2]) begin
            state <= busy ? BOARD_BUSY : done ? BOARD_DONE : BOARD_IDLE;
            known_size <= size;
        end
        unread <= {1'b0, known_size} - {1'b0, first};
        if (greets) reply_size <= HEAD + GREETING_BYTES;
        else if (!reads) reply_size <= HEAD;
        else if (unread[16]) reply_size <= HEAD + 2;
        else reply_size <= HEAD + 2 + (unread[15:9] != 0 ? 10'd512 : {1'b0, unread[8:0]});

        place <= first + {6'b0, index} - 4;
        result_byte <= place[0] ? word[15:8] : word[7:0];
        greeting_byte <= HELLO_REPLY[8*index[6:0]+:8];
        case (index[1:0])
            0: head_byte <= reply_number;
            1: head_byte <= state;
            2: head_byte <= known_size[7:0];
            3: head_byte <= known_size[15:8];
        endcase
        in_head <= index < (greets ? HEAD : HEAD + 2);
        reply_byte <= in_head ? head_byte : greets ? greeting_byte : result_byte;
    end
endmodule
