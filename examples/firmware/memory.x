/* A small Cortex-M4, at the addresses of QEMU's mps2-an386. */
MEMORY
{
    FLASH : ORIGIN = 0x00000000, LENGTH = 64K
    RAM : ORIGIN = 0x20000000, LENGTH = 32K
}
