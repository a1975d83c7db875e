/* A core's 32 KiB, as mailbox.h lays them out. The link fails if the code outgrows its part. */
MEMORY {
    code (rx)    : ORIGIN = 0x80000000, LENGTH = 8K
    program (rw) : ORIGIN = 0x80002000, LENGTH = 20K
    top (rw)     : ORIGIN = 0x80007000, LENGTH = 4K
}

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.reset)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > code
    .data : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* COMMON) } > code
}

program_start = ORIGIN(program);
mailbox = ORIGIN(top);
stack_top = ORIGIN(top) + LENGTH(top);

ASSERT(stack_top - ORIGIN(code) == 32K, "a core has 32 KiB")
ASSERT(SIZEOF(.data) == 0, "a core keeps no static data")
