/** What a step does, as a verb that takes the object. Saved plans hold these words. "{}" stands for an effect's `part`. */
export type Action = NodeAction | GuestAction | "delete" | "rebuild" | "restart" | "stop" | "forget";

type NodeAction =
  | "abort"
  | "adopt"
  | "clean"
  | "deploy"
  | "detach a VIF from"
  | "disconnect"
  | "inspect"
  | "manage"
  | "power off"
  | "power on"
  | "provide"
  | "re-image"
  | "reboot"
  | "recover"
  | "rescue"
  | "service"
  | "stop keeping the disk {} of"
  | "undeploy"
  | "unhold"
  | "unregister"
  | "unrescue";

type GuestAction =
  | "detach the disk {} from"
  | "disconnect the interface {} of"
  | "eject the CD-ROM {} of"
  | "reset the firmware of"
  | "resume"
  | "roll back"
  | "shut down"
  | "start"
  | "take a snapshot of"
  | "take memory from"
  | "take vCPUs from"
  | "unplug a device from";
