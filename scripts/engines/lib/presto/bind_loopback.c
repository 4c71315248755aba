/* For LD_PRELOAD: binds to 127.0.0.1 where a program asks for every IPv4 address. */
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int descriptor, const struct sockaddr *address, socklen_t length) {
  if (address->sa_family != AF_INET) {
    return syscall(SYS_bind, descriptor, address, length);
  }
  struct sockaddr_in ipv4_address = *(const struct sockaddr_in *)address;
  if (ipv4_address.sin_addr.s_addr == htonl(INADDR_ANY)) {
    ipv4_address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  }
  return syscall(SYS_bind, descriptor, &ipv4_address, sizeof ipv4_address);
}
