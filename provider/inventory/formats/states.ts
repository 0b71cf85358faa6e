// In all of these an instance is on the disks, or may be: Ironic's provision states, and Metal3's.
const IN_USE =
  /^(active|error|deleting|wait call-back|(deploy|adopt|rescu|unrescu|servic)\w*( \w+)?|(externally |de)?provision(ed|ing))$/i;

export const isInUse = (state: string | undefined) => IN_USE.test(state ?? "");
