// Filling a host's file system pauses its guests, and a write that finds it full can hang libvirtd 11.
import type { Operation } from "../../../core/runtime/operation";
import type { Place } from "./place";

export interface Room {
  /** The most bytes to store. */
  readonly size: number;
  used: number;
}

const rooms = () => new Map<number | undefined, Room & { users: number }>();

/** Uploads that overlap on one file system, which is known by its size, draw on what was free when the first began. */
export async function sharingRoom<T>(
  place: Place,
  { session }: Operation,
  work: (room: Room) => Promise<T>,
): Promise<T> {
  const open = session.service(rooms);
  const room = open.get(place.fileSystem) ?? { size: place.free, used: 0, users: 0 };
  open.set(place.fileSystem, room);
  room.users++;
  try {
    return await work(room);
  } finally {
    if (--room.users === 0) open.delete(place.fileSystem);
  }
}
