export function replaced<T>(list: T[], index: number, item: T): T[] {
  return list.map((each, i) => (i === index ? item : each));
}

export function removed<T>(list: T[], index: number): T[] {
  return list.filter((_, i) => i !== index);
}
