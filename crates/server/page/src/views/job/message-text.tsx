/** A message of the server, in which backquotes enclose code. */
export function MessageText({ message }: { message: string }) {
  return (
    <>{message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code dir="ltr">{part}</code> : part))}</>
  );
}
